package record

import (
	"slices"
	"unicode/utf8"
)

// Program is what a process runs. An empty field is unknown or was withheld.
type Program struct {
	// Command is Argv as one line for reading and searching, cut at 4 KiB, or
	// Name where the arguments are unknown.
	Command       string   `json:"command,omitempty"`
	Argv          []string `json:"argv,omitempty"`
	ArgvTruncated bool     `json:"argv_truncated,omitempty"`
	Name          string   `json:"name,omitempty"`
	Exe           string   `json:"exe,omitempty"`
	Cwd           string   `json:"cwd,omitempty"`
}

// exactProgram is written beside a Program whose text JSON cannot carry.
type exactProgram struct {
	Argv [][]byte `json:"argv_base64,omitempty"`
	Name []byte   `json:"name_base64,omitempty"`
	Exe  []byte   `json:"exe_base64,omitempty"`
	Cwd  []byte   `json:"cwd_base64,omitempty"`
}

// withProgram is a record that embeds Program.
type withProgram interface{ program() *Program }

func (p *Program) program() *Program { return p }

// exact returns the fields of p that are not UTF-8, and whether there are any.
func (p *Program) exact() (exactProgram, bool) {
	notText := func(s string) bool { return !utf8.ValidString(s) }
	keep := func(s string) []byte {
		if notText(s) {
			return []byte(s)
		}
		return nil
	}
	e := exactProgram{Name: keep(p.Name), Exe: keep(p.Exe), Cwd: keep(p.Cwd)}
	if slices.ContainsFunc(p.Argv, notText) {
		for _, arg := range p.Argv {
			e.Argv = append(e.Argv, []byte(arg))
		}
	}
	return e, e.Argv != nil || e.Name != nil || e.Exe != nil || e.Cwd != nil
}

func (p *Program) restore(e exactProgram) {
	if e.Argv != nil {
		p.Argv = make([]string, len(e.Argv))
		for i, arg := range e.Argv {
			p.Argv[i] = string(arg)
		}
	}
	for field, exact := range map[*string][]byte{&p.Name: e.Name, &p.Exe: e.Exe, &p.Cwd: e.Cwd} {
		if exact != nil {
			*field = string(exact)
		}
	}
}
