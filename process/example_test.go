package process_test

import (
	"fmt"

	"github.com/capture/capture/process"
)

func ExampleParseIdentity() {
	id, err := process.ParseIdentity("4242,ticks=98765,host=ci-7")
	fmt.Println(id.PID, id.StartTicks, id.Hostname, err)
	// Output: 4242 98765 ci-7 <nil>
}
