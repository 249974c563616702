package process

import "os"

// LocalHost describes where the calling process's pids have their meaning.
func LocalHost() Host {
	hostname, _ := os.Hostname()
	return Host{Hostname: hostname, BootID: bootID(), PIDNamespace: pidNamespace()}
}
