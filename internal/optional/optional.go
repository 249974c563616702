// Package optional converts between a zero value and a nil pointer, the two ways to say "unknown".
package optional

// OrZero is for sums and sorting, where what was not measured counts as nothing.
func OrZero[T any](value *T) (known T) {
	if value != nil {
		known = *value
	}
	return known
}

// Of returns nil for the zero value, which JSON then writes as null.
func Of[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
