package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	// closedPort is one on which nothing listens, so that the kernel refuses what is sent there.
	closedPort = 1
	// window keeps a connection from filling the raw socket's buffer.
	window = 32 << 10
)

// outside plays every other host. It reads the packets that are meant for those from a raw socket, and turns them
// back to one listener, as NAT would. Unlike netfilter or a TUN device, that needs no kernel module and no device file.
type outside struct {
	*Sandbox
	raw  *os.File
	port uint16

	mu sync.Mutex
	// flows are by the address from which the listener sees a connection come: the wanted host's, with the process's port.
	flows map[netip.AddrPort]*flow
}

type flow struct {
	from, to netip.AddrPort
	sequence uint32
	// port is where its packets go, or 0 until that is decided.
	port   uint16
	handle Handler
}

func (s *Sandbox) serveOutside() (err error) {
	o := &outside{Sandbox: s, flows: map[netip.AddrPort]*flow{}}
	if o.port, err = s.listen(netip.AddrPortFrom(s.IP, 0), window, o.accept); err != nil {
		return err
	}
	o.raw, err = s.sockets.open(unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_TCP, func(fd int) error {
		return errors.Join(unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_HDRINCL, 1),
			unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20), spareLocalTraffic(fd, s.IP))
	})
	if err != nil {
		return err
	}
	s.serve(o.raw, func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := o.raw.Read(buffer)
			if err != nil {
				return
			}
			if packet := segment(buffer[:n]); packet.isWhole() {
				o.handle(packet)
			}
		}
	})
	return nil
}

// spareLocalTraffic has the kernel pass on only resets, and packets for other hosts.
func spareLocalTraffic(fd int, own netip.Addr) error {
	program, err := bpf.Assemble([]bpf.Instruction{
		bpf.LoadMemShift{Off: 0},
		bpf.LoadIndirect{Off: 13, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: flagRST, SkipTrue: 4},
		bpf.LoadAbsolute{Off: 16, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: wire.Uint32(own.AsSlice()), SkipTrue: 3},
		bpf.LoadAbsolute{Off: 16, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: 127, SkipTrue: 1},
		bpf.RetConstant{Val: 1 << 16},
		bpf.RetConstant{Val: 0},
	})
	if err != nil {
		return err
	}
	var filter []unix.SockFilter
	for _, i := range program {
		filter = append(filter, unix.SockFilter{Code: i.Op, Jt: i.Jt, Jf: i.Jf, K: i.K})
	}
	return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
}

func (o *outside) isLocal(address netip.AddrPort) bool {
	return address.Addr().IsLoopback() || address.Addr() == o.IP
}

func (o *outside) handle(packet segment) {
	from, to := packet.from(), packet.to()
	if o.isLocal(to) {
		if packet.refuses() && o.isLocal(from) && to.Addr() != caller {
			o.Unanswered(from.String())
		}
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if from.Port() == o.port || from.Port() == closedPort {
		if f := o.flows[to]; f != nil {
			o.send(packet, f.to, f.from)
		}
		return
	}
	seenAs := netip.AddrPortFrom(to.Addr(), from.Port())
	switch f := o.flows[seenAs]; {
	case packet.opens() && (f == nil || f.to != to || f.sequence != packet.sequence()):
		f = &flow{from: from, to: to, sequence: packet.sequence()}
		o.flows[seenAs] = f
		first := slices.Clone(packet)
		o.serving.Go(func() { o.decide(f, first, seenAs) })
	case f != nil && f.to == to && f.port != 0:
		o.send(packet, seenAs, netip.AddrPortFrom(o.IP, f.port))
	}
}

// decide holds back a connection's first packet until it is known whether anyone answers.
func (o *outside) decide(f *flow, first segment, seenAs netip.AddrPort) {
	host, port := o.names.hostOf(f.to.Addr()), o.port
	handle := o.Route(o.life, host, int(f.to.Port()))
	if handle == nil {
		port = closedPort
		o.Unanswered(net.JoinHostPort(host, strconv.Itoa(int(f.to.Port()))))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	f.port, f.handle = port, handle
	o.send(first, seenAs, netip.AddrPortFrom(o.IP, port))
}

func (o *outside) accept(conn net.Conn) {
	var handle Handler = Reset
	o.mu.Lock()
	if f := o.flows[conn.RemoteAddr().(*net.TCPAddr).AddrPort()]; f != nil && f.handle != nil {
		handle, f.handle = f.handle, nil
	}
	o.mu.Unlock()
	handle(conn)
}

// send may lose a packet, as any network may.
func (o *outside) send(packet segment, from, to netip.AddrPort) {
	packet.readdress(from, to)
	if raw, err := o.raw.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Sendto(int(fd), packet, 0, socketAddress(to)) })
	}
}
