package sandbox

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

// beforeNames is in the range for benchmarks, which no real host has, above the addresses of Pods.
var beforeNames = netip.MustParseAddr("198.19.1.0")

// names gives every name that is looked up an address of its own, so that a connection shows which name it is for.
type names struct {
	mu        sync.Mutex
	last      netip.Addr
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
}

func (n *names) addressOf(name string) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts == nil {
		n.last, n.addresses, n.hosts = beforeNames, map[string]netip.Addr{}, map[netip.Addr]string{}
	}
	if _, known := n.addresses[name]; !known {
		n.last = n.last.Next()
		n.addresses[name], n.hosts[n.last] = n.last, name
	}
	return n.addresses[name]
}

// hostOf returns the name that led to an address, or else the address.
func (n *names) hostOf(address netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if name, known := n.hosts[address]; known {
		return name
	}
	return address.String()
}

// answer has records only for IPv4 addresses.
func (n *names) answer(query []byte) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: message.ID, Response: true, Authoritative: true, RecursionDesired: message.RecursionDesired, RecursionAvailable: true},
		Questions: message.Questions,
	}
	for _, question := range message.Questions {
		if question.Type == dnsmessage.TypeA {
			address := n.addressOf(strings.ToLower(strings.TrimSuffix(question.Name.String(), ".")))
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: 30},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return reply.Pack()
}

func (s *Sandbox) serveNames() error {
	file, err := s.sockets.open(unix.AF_INET, unix.SOCK_DGRAM, 0, func(fd int) error { return unix.Bind(fd, socketAddress(nameServer)) })
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := net.FilePacketConn(file)
	if err != nil {
		return err
	}
	s.serve(conn, func() {
		for query := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(query)
			if err != nil {
				return
			}
			if reply, err := s.names.answer(query[:n]); err == nil {
				_, _ = conn.WriteTo(reply, from)
			}
		}
	})
	return nil
}
