package launch

// Adoption describes this process as the adopter of the command's orphans.
type Adoption struct {
	// Excludes says that a child of this process cannot be the command's.
	Excludes func(pid int) bool
	// Shared says that strangers can be adopted too, so that parentage proves nothing.
	Shared bool
}
