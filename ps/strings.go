//go:build unix

package ps

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// splitStrings reads a block of strings that each end with a NUL.
func splitStrings(block []byte) []string {
	if len(block) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(block), "\x00"), "\x00")
}

// parseProcArgs reads macOS's kern.procargs2: a count, the executable's path,
// NUL padding, the arguments, and the environment up to an empty string.
func parseProcArgs(block []byte) (argv, variables []string, err error) {
	if len(block) < 4 {
		return nil, nil, errors.New("kern.procargs2 is cut short")
	}
	count := int(int32(binary.NativeEndian.Uint32(block)))
	_, padded, _ := strings.Cut(string(block[4:]), "\x00")
	words := splitStrings([]byte(strings.TrimLeft(padded, "\x00")))
	if count < 0 || count > len(words) {
		return nil, nil, errors.New("kern.procargs2 is cut short")
	}
	argv, variables = words[:count:count], words[count:]
	if end := slices.Index(variables, ""); end >= 0 {
		variables = variables[:end]
	}
	return argv, variables, nil
}
