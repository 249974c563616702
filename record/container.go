package record

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxWindowBytes admits every zstd level, and --long at its default.
const maxWindowBytes = 128 << 20

// unpack returns the NDJSON inside r, and what to call when done with it.
func unpack(r io.Reader) (io.Reader, func(), error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, err := buffered.Peek(4)
	if len(magic) == 0 && err == io.EOF {
		return nil, nil, ErrEmpty
	}
	if err != nil && err != io.EOF {
		return nil, nil, err
	}
	if isZstd(magic) {
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindowBytes))
		if err != nil {
			return nil, nil, err
		}
		return decoder, decoder.Close, nil
	}
	if bytes.HasPrefix(magic, []byte{0x1f, 0x8b}) {
		decoder, err := gzip.NewReader(buffered)
		return decoder, func() {}, err
	}
	if kind, packed := map[string]string{"PK\x03\x04": "zip", "\xfd7zX": "xz", "BZh9": "bzip2"}[string(magic)]; packed {
		return nil, nil, fmt.Errorf("%w: it is packed with %s; unpack it first", ErrNotCapture, kind)
	}
	return buffered, func() {}, nil
}

// isZstd accepts a frame, or the skippable frame that pzstd puts first.
func isZstd(magic []byte) bool {
	return string(magic) == "\x28\xb5\x2f\xfd" ||
		len(magic) == 4 && magic[0]&0xf0 == 0x50 && string(magic[1:]) == "\x2a\x4d\x18"
}
