package sandbox

import (
	"encoding/binary"
	"net/netip"
)

// segment is an IPv4 packet that holds TCP.
type segment []byte

// The flags of TCP.
const (
	flagSYN = 0x02
	flagRST = 0x04
	flagACK = 0x10
)

var wire = binary.BigEndian

func (s segment) isWhole() bool { return len(s) >= 20 && len(s) >= s.headerLength()+20 }

func (s segment) headerLength() int { return int(s[0]&0x0f) * 4 }
func (s segment) tcp() []byte       { return s[s.headerLength():] }
func (s segment) sequence() uint32  { return wire.Uint32(s.tcp()[4:]) }

func (s segment) from() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(s[12:])), wire.Uint16(s.tcp()))
}

func (s segment) to() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(s[16:])), wire.Uint16(s.tcp()[2:]))
}

func (s segment) opens() bool { return s.tcp()[13]&(flagSYN|flagACK) == flagSYN }

// refuses picks the answer of a port on which nothing listens.
func (s segment) refuses() bool { return s.tcp()[13] == flagRST|flagACK && s.sequence() == 0 }

// readdress leaves the checksum of the IP header to the kernel.
func (s segment) readdress(from, to netip.AddrPort) {
	tcp := s.tcp()
	copy(s[12:], from.Addr().AsSlice())
	copy(s[16:], to.Addr().AsSlice())
	wire.PutUint16(tcp, from.Port())
	wire.PutUint16(tcp[2:], to.Port())
	wire.PutUint16(tcp[16:], 0)
	sum := uint32(s[9]) + uint32(len(tcp)) + sumOfWords(s[12:20]) + sumOfWords(tcp)
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	wire.PutUint16(tcp[16:], ^uint16(sum))
}

func sumOfWords(data []byte) (sum uint32) {
	for i, b := range data {
		sum += uint32(b) << (8 * (1 - i%2))
	}
	return sum
}
