//go:build !linux && !darwin

package process

// The boot time would not do as a boot id: it moves when the clock is set.
func bootID() string { return "" }

func pidNamespace() string { return "" }
