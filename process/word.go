package process

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// maxWordBytes is several times the longest identity that a host can give.
const maxWordBytes = 4096

// String writes id as one word that needs no quoting in a shell, such as
// "4242,ticks=98765,boot=6f1c…,pidns=4026531836,host=ci-7". Unknown fields are left out.
func (id Identity) String() string {
	word := strconv.Itoa(id.PID)
	for _, field := range [][2]string{
		{"ticks", decimal(id.StartTicks)}, {"ms", decimal(id.StartUnixMS)}, {"token", id.Token},
		{"boot", id.BootID}, {"pidns", id.PIDNamespace}, {"host", id.Hostname},
	} {
		if key, value := field[0], field[1]; value != "" {
			word += "," + key + "=" + url.QueryEscape(value)
		}
	}
	return word
}

func decimal[N int64 | uint64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// ParseIdentity reads what [Identity.String] writes. It refuses a field that it
// does not know, since that field might have told two processes apart.
func ParseIdentity(word string) (Identity, error) {
	if len(word) > maxWordBytes {
		return Identity{}, fmt.Errorf("an identity has at most %d bytes", maxWordBytes)
	}
	parts := strings.Split(strings.TrimSpace(word), ",")
	pid, err := strconv.Atoi(parts[0])
	if err != nil || !validPID(pid) {
		return Identity{}, fmt.Errorf("%q is not a pid", parts[0])
	}
	id, seen := Identity{PID: pid}, map[string]bool{}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, "=")
		if seen[key] {
			return Identity{}, fmt.Errorf("identity field %q is given twice", key)
		}
		seen[key] = true
		if err := id.set(key, value); err != nil {
			return Identity{}, fmt.Errorf("identity field %q: %w", part, err)
		}
	}
	return id, nil
}

func (id *Identity) set(key, escaped string) error {
	value, err := url.QueryUnescape(escaped)
	if err != nil {
		return err
	}
	if value == "" {
		return errors.New("no value")
	}
	switch key {
	case "ticks":
		id.StartTicks, err = strconv.ParseUint(value, 10, 64)
	case "ms":
		var ms uint64
		ms, err = strconv.ParseUint(value, 10, 63)
		id.StartUnixMS = int64(ms)
	case "token":
		id.Token = value
	case "boot":
		id.BootID = value
	case "pidns":
		id.PIDNamespace = value
	case "host":
		id.Hostname = value
	default:
		return errors.New("the fields are ticks, ms, token, boot, pidns and host")
	}
	if err != nil {
		return errors.New("not a whole number in range")
	}
	return nil
}
