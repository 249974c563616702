//go:build linux && portable

package ps

// portable makes Linux live with the wall-clock start times of macOS and the BSDs.
const portable = true
