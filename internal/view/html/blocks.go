package html

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// A block is data that the page unpacks only when it is needed. That is what
// lets a page of any size open at once.
type block struct {
	name   string
	packed []byte
}

// A packer makes blocks, and remembers its first error.
type packer struct {
	compressor *gzip.Writer
	err        error
}

func (p *packer) pack(name string, write func(io.Writer) error) block {
	var packed bytes.Buffer
	if p.compressor == nil {
		p.compressor = gzip.NewWriter(&packed)
	}
	p.compressor.Reset(&packed)
	if p.err == nil {
		p.err = write(p.compressor)
	}
	if p.err == nil {
		p.err = p.compressor.Close()
	}
	return block{name, bytes.Clone(packed.Bytes())}
}

func (p *packer) packJSON(name string, value any) block {
	return p.pack(name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	})
}

// writeBlocks uses hidden text, which browsers parse faster than the inside of a script.
func writeBlocks(out io.Writer, blocks ...block) error {
	for _, b := range blocks {
		_, err := fmt.Fprintf(out, "<div hidden id=\"block-%s\">%s</div>\n",
			b.name, base64.StdEncoding.EncodeToString(b.packed))
		if err != nil {
			return err
		}
	}
	return nil
}
