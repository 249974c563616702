package record

import (
	"bytes"
	"encoding/json"
	"errors"
)

// typeOf finds a line's "type", without parsing it where the type comes first.
func typeOf(line []byte) (Type, error) {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"type":"`)); ok && line[len(line)-1] == '}' {
		if name, _, closed := bytes.Cut(rest, []byte{'"'}); closed && !bytes.ContainsRune(name, '\\') {
			return Type(name), nil
		}
	}
	var envelope struct {
		Type Type `json:"type"`
	}
	if err := json.Unmarshal(line, &envelope); err != nil {
		return "", err
	}
	if envelope.Type == "" {
		return "", errors.New(`no "type" field`)
	}
	return envelope.Type, nil
}

func decodeInto(r Record, line []byte) error {
	if output, ok := r.(*Output); ok {
		return decodeOutput(output, line)
	}
	if err := json.Unmarshal(line, r); err != nil {
		return err
	}
	if holder, ok := r.(withProgram); ok && bytes.Contains(line, []byte(`_base64"`)) {
		var exact exactProgram
		if err := json.Unmarshal(line, &exact); err != nil {
			return err
		}
		holder.program().restore(exact)
	}
	return nil
}

func decodeOutput(o *Output, line []byte) error {
	stored := struct {
		*Output
		Text   string `json:"text"`
		Base64 []byte `json:"base64"`
	}{Output: o}
	if err := json.Unmarshal(line, &stored); err != nil {
		return err
	}
	if o.Data = stored.Base64; o.Data == nil {
		o.Data = []byte(stored.Text)
	}
	return nil
}
