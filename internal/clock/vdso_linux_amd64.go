package clock

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// crawl is the shift by which the stub slows the kernel's monotonic clock. Runtimes spin on a clock that stands still.
const crawl = 6

// offsets has, by clock ID, what the stub adds to the slowed reading. With 0 it leaves that clock alone.
type offsets [8]int64

// Where things are in the stub.
const (
	clockGettimeAt = 0x00
	gettimeofdayAt = 0x51
	timeAt         = 0x75
	offsetsAt      = 0xc0
	stubSize       = offsetsAt + 8*len(offsets{})
)

var stub = []byte{
	// clock_gettime(edi, rsi)
	0x83, 0xff, 0x07, 0x77, 0x44, // cmp edi, 7; ja real
	0x89, 0xff, // mov edi, edi
	0x48, 0x8d, 0x05, 0xb2, 0, 0, 0, // lea rax, [offsets]
	0x4c, 0x8b, 0x04, 0xf8, // mov r8, [rax+rdi*8]
	0x4d, 0x85, 0xc0, 0x74, 0x32, // test r8, r8; jz real
	0xbf, unix.CLOCK_MONOTONIC, 0, 0, 0, // mov edi, CLOCK_MONOTONIC
	0xb8, unix.SYS_CLOCK_GETTIME, 0, 0, 0, 0x0f, 0x05, // mov eax, SYS_clock_gettime; syscall
	0x48, 0x69, 0x06, 0x00, 0xca, 0x9a, 0x3b, // imul rax, [rsi], 1e9
	0x48, 0x03, 0x46, 0x08, // add rax, [rsi+8]
	0x48, 0xc1, 0xe8, crawl, // shr rax, crawl
	0x4c, 0x01, 0xc0, // add rax, r8
	0x31, 0xd2, 0xb9, 0x00, 0xca, 0x9a, 0x3b, 0x48, 0xf7, 0xf1, // xor edx, edx; mov ecx, 1e9; div rcx
	0x48, 0x89, 0x06, 0x48, 0x89, 0x56, 0x08, // mov [rsi], rax; mov [rsi+8], rdx
	0x31, 0xc0, 0xc3, // xor eax, eax; ret
	0xb8, unix.SYS_CLOCK_GETTIME, 0, 0, 0, 0x0f, 0x05, 0xc3, // real: mov eax, SYS_clock_gettime; syscall; ret

	// gettimeofday(rdi)
	0x48, 0x85, 0xff, 0x74, 0x1c, // test rdi, rdi; jz done
	0x48, 0x89, 0xfe, 0x31, 0xff, // mov rsi, rdi; xor edi, edi
	0xe8, 0xa0, 0xff, 0xff, 0xff, // call clock_gettime
	0x48, 0x8b, 0x46, 0x08, // mov rax, [rsi+8]
	0x31, 0xd2, 0xb9, 0xe8, 0x03, 0, 0, 0x48, 0xf7, 0xf1, // xor edx, edx; mov ecx, 1000; div rcx
	0x48, 0x89, 0x46, 0x08, // mov [rsi+8], rax
	0x31, 0xc0, 0xc3, // done: xor eax, eax; ret

	// time(rdi)
	0x57, 0x50, 0x50, // push rdi; push rax; push rax
	0x48, 0x89, 0xe6, 0x31, 0xff, // mov rsi, rsp; xor edi, edi
	0xe8, 0x7e, 0xff, 0xff, 0xff, // call clock_gettime
	0x58, 0x59, 0x5f, // pop rax; pop rcx; pop rdi
	0x48, 0x85, 0xff, 0x74, 0x03, // test rdi, rdi; jz done
	0x48, 0x89, 0x07, // mov [rdi], rax
	0xc3, // done: ret
}

// monotonic reads the kernel's clock.
func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every kernel has this clock.
	return time.Duration(now.Nano())
}

// layout is that of the kernel's vDSO, which is the same in every process.
type layout struct {
	// spare is where the stub goes: past all that is loaded.
	spare int64
	// entries gives, for the place of each function, that of its replacement in the stub.
	entries map[int64]int64
	header  []byte
}

var ownLayout = sync.OnceValues(func() (l layout, err error) {
	own, err := openMemory(os.Getpid())
	if err != nil {
		return l, err
	}
	defer own.close()
	image, err := elf.NewFile(io.NewSectionReader(own.file, own.vdso, 1<<20))
	if err != nil {
		return l, fmt.Errorf("read the vDSO: %w", err)
	}
	symbols, err := image.DynamicSymbols()
	if err != nil {
		return l, fmt.Errorf("read the vDSO: %w", err)
	}
	replacements := map[string]int64{"__vdso_clock_gettime": clockGettimeAt, "__vdso_gettimeofday": gettimeofdayAt, "__vdso_time": timeAt}
	l.entries, l.header = map[int64]int64{}, make([]byte, 64)
	for _, symbol := range symbols {
		if at, replaced := replacements[symbol.Name]; replaced {
			l.entries[int64(symbol.Value)] = at
		}
	}
	loaded, page := int64(image.Progs[0].Filesz), int64(os.Getpagesize())
	if l.spare = (loaded+page-1)/page*page - int64(stubSize); l.spare < loaded || len(l.entries) < len(replacements) {
		return l, errors.New("this kernel's vDSO has no room for another clock")
	}
	_, err = own.file.ReadAt(l.header, own.vdso)
	return l, err
})

// memory is that of one program of a process. An exec leaves it behind.
type memory struct {
	file *os.File
	vdso int64
}

func openMemory(pid int) (*memory, error) {
	const atSysinfoEhdr = 33
	vector, err := os.ReadFile(fmt.Sprintf("/proc/%d/auxv", pid))
	if err != nil {
		return nil, err
	}
	for entry := range slices.Chunk(vector, 16) {
		if len(entry) == 16 && binary.LittleEndian.Uint64(entry) == atSysinfoEhdr {
			file, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0)
			return &memory{file, int64(binary.LittleEndian.Uint64(entry[8:]))}, err
		}
	}
	return nil, errors.New("a program has no 64-bit vDSO")
}

func (m *memory) close() { m.file.Close() }

// install replaces the clock functions. No thread may be in them.
func (m *memory) install() error {
	l, err := ownLayout()
	if err != nil {
		return err
	}
	header := make([]byte, len(l.header))
	if _, err := m.file.ReadAt(header, m.vdso); err != nil || !bytes.Equal(header, l.header) {
		return errors.Join(err, errors.New("a program has another vDSO than the kernel's"))
	}
	_, err = m.file.WriteAt(stub, m.vdso+l.spare)
	for entry, replacement := range l.entries {
		const jmp, jmpSize = 0xe9, 5
		if err == nil {
			_, err = m.file.WriteAt(binary.LittleEndian.AppendUint32([]byte{jmp}, uint32(l.spare+replacement-entry-jmpSize)), m.vdso+entry)
		}
	}
	return err
}

func (m *memory) set(o offsets) error {
	l, _ := ownLayout() // Nothing is installed without it.
	return binary.Write(io.NewOffsetWriter(m.file, m.vdso+l.spare+offsetsAt), binary.LittleEndian, o[:])
}

// pair reads a struct timespec or timeval.
func (m *memory) pair(address uint64) (seconds, fraction int64, err error) {
	var raw [16]byte
	_, err = m.file.ReadAt(raw[:], int64(address))
	return int64(binary.LittleEndian.Uint64(raw[:])), int64(binary.LittleEndian.Uint64(raw[8:])), err
}
