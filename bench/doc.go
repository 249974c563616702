// Bench measures capture against its targets, beside the bare command and the
// other tools that are installed, and prints a Markdown table.
//
//	go run ./bench [-capture FILE] [-repeat N] [-update FILE] [PART...]
//
// docs/benchmarks.md has the method.
package main
