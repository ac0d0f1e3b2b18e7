package proc

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that Linux and macOS give to clients, in
// blocks. Listening on a block's first port claims it against other
// invocations, and the kernel drops the claim when this one ends.
const (
	firstPort  = 12288
	endPort    = 32768
	blockSize  = 128
	blocksHeld = 4
)

var ports struct {
	sync.Mutex
	next   int
	claims []net.Listener
}

// FreePort returns a loopback port that is free and was not handed out lately.
func FreePort() (int, error) {
	ports.Lock()
	defer ports.Unlock()
	if ports.next == 0 {
		ports.next = firstPort + blockSize*rand.IntN((endPort-firstPort)/blockSize)
	}
	var err error
	for range endPort - firstPort {
		if ports.next >= endPort {
			ports.next = firstPort
		}
		port := ports.next
		ports.next++

		var listener net.Listener
		listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		switch startsBlock := port%blockSize == 0; {
		case startsBlock && err != nil:
			ports.next = port + blockSize
		case startsBlock:
			ports.claims = append(ports.claims, listener)
			if len(ports.claims) > blocksHeld {
				ports.claims[0].Close()
				ports.claims = ports.claims[1:]
			}
		case err == nil:
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free loopback port: %w", err)
}
