//go:build unix

package ps

import (
	"encoding/binary"
	"slices"
	"testing"
)

func procArgsBlock(count int32, text string) []byte {
	return append(binary.NativeEndian.AppendUint32(nil, uint32(count)), text...)
}

func TestProcArgs(t *testing.T) {
	argv, variables, err := parseProcArgs(procArgsBlock(3, "/bin/sh\x00\x00\x00sh\x00\x00A=arg\x00B=env\x00\x00ptr_munge=\x00"))
	if err != nil || !slices.Equal(argv, []string{"sh", "", "A=arg"}) || !slices.Equal(variables, []string{"B=env"}) {
		t.Errorf("got %q, %q, %v", argv, variables, err)
	}
	for _, block := range [][]byte{nil, procArgsBlock(-1, "/a\x00a\x00"), procArgsBlock(2, "/a\x00a\x00")} {
		if argv, _, err := parseProcArgs(block); err == nil {
			t.Errorf("%q gave %q", block, argv)
		}
	}
}
