package sandbox

import (
	"encoding/binary"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// loopbackIndex is the same in every network namespace.
const loopbackIndex = 1

// addressAttribute is a netlink attribute that holds an IPv4 address or an interface's index.
type addressAttribute struct {
	unix.RtAttr
	Value [4]byte
}

// configure does what these would:
//
//	ip link set lo up
//	ip address add IP/32 dev lo
//	ip route add default dev lo src IP
//
// A packet for any other address then comes back in, where the kernel neither answers nor refuses it.
func (s *Sandbox) configure() error {
	attribute := func(kind uint16, value [4]byte) addressAttribute {
		return addressAttribute{unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: kind}, value}
	}
	device := [4]byte(binary.NativeEndian.AppendUint32(nil, loopbackIndex))
	file, err := s.sockets.open(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE, func(fd int) error {
		if err := ask(fd, unix.RTM_NEWLINK, unix.IfInfomsg{Index: loopbackIndex, Flags: unix.IFF_UP, Change: unix.IFF_UP}); err != nil {
			return fmt.Errorf("bring up the loopback: %w", err)
		}
		if err := ask(fd, unix.RTM_NEWADDR, unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 32, Index: loopbackIndex}, attribute(unix.IFA_LOCAL, s.IP.As4())); err != nil {
			return fmt.Errorf("add the address: %w", err)
		}
		route := unix.RtMsg{Family: unix.AF_INET, Table: unix.RT_TABLE_MAIN, Protocol: unix.RTPROT_BOOT, Scope: unix.RT_SCOPE_LINK, Type: unix.RTN_UNICAST}
		if err := ask(fd, unix.RTM_NEWROUTE, route, attribute(unix.RTA_OIF, device), attribute(unix.RTA_PREFSRC, s.IP.As4())); err != nil {
			return fmt.Errorf("add the route: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return file.Close()
}

// ask makes one netlink request of structs.
func ask(fd int, kind uint16, parts ...any) (err error) {
	header := unix.NlMsghdr{Len: unix.SizeofNlMsghdr, Type: kind, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE}
	for _, part := range parts {
		header.Len += uint32(binary.Size(part))
	}
	var message []byte
	for _, part := range append([]any{header}, parts...) {
		if message, err = binary.Append(message, binary.NativeEndian, part); err != nil {
			return err
		}
	}
	if _, err := unix.Write(fd, message); err != nil {
		return err
	}
	reply := make([]byte, 1024)
	if _, err := unix.Read(fd, reply); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(reply[unix.SizeofNlMsghdr:])); code != 0 {
		return syscall.Errno(-code)
	}
	return nil
}
