//go:build linux && !portable

package ps

const portable = false
