package node

import (
	"fmt"
	"math/rand/v2"
)

// addresses hands out Pod IPs from 198.18.0.0/16, which is set aside for tests and so is no real cluster's.
// Each run begins elsewhere, so that whatever is made of an IP, such as a hash, is seen to vary.
type addresses struct{ next int }

const hostsPerBlock = 254

func newAddresses() addresses { return addresses{rand.IntN(256 * hostsPerBlock)} }

func (a *addresses) take() string {
	a.next++
	return fmt.Sprintf("198.18.%d.%d", a.next/hostsPerBlock%256, a.next%hostsPerBlock+1)
}
