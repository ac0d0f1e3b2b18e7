// Package inside is the part of a sandbox that runs in its namespaces. Any program that links it can be
// started as that part. It imports little, so that it takes over before the other packages are initialised.
package inside

// The names, in argv[0], under which a program acts for a sandbox.
const (
	// SetUp carries out a [Plan], and then becomes the command that follows its name.
	SetUp = "reconverge-sandbox"
	// maker stays beside the command, and makes sockets in its network for the harness, which cannot enter it.
	maker = "reconverge-sandbox-sockets"
)

// The descriptors that SetUp inherits.
const (
	// planFD gives the Plan, and then ends once the network is ready.
	planFD = 3
	// socketsFD is the maker's. It sends its process ID, and then answers each three bytes (domain, type, protocol) with a socket.
	socketsFD = 4
)

// Plan says what a command is to find around it.
type Plan struct {
	// Program is the file to run. With none, the set-up is only tried.
	Program  string
	Hostname string
	// Root is an empty folder, on which the command's view of the files is put together.
	Root string
	// Mounts have no links in their targets, and each comes after those that it lies in.
	Mounts []Mount
}

// Mount shows a file or a folder at another path.
type Mount struct {
	Source, Target string
	// Foreign says that the source is the user's, so that no mount point may be made in it.
	Foreign bool
}
