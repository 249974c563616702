// Capture is a flight recorder for commands. See "capture help".
package main

import "os"

func main() {
	os.Exit(execute(os.Args[1:]))
}
