package supervisor

import (
	"errors"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Folder is the absolute path under which a supervisor keeps everything. It is
// also its children's working directory, so that their configuration can use
// relative paths and never has to quote this one.
type Folder string

// Path returns the absolute form of a path inside the folder.
func (f Folder) Path(elements ...string) string {
	return filepath.Join(append([]string{string(f)}, elements...)...)
}

// Data is where a process keeps what must outlive it.
func (f Folder) Data(name string) string { return f.Path("data", name) }

// Run is where a process's configuration is written before each start.
func (f Folder) Run(name string) string { return f.Path("run", name) }

// Log is the file that gets a process's output.
func (f Folder) Log(name string) string { return f.Path("logs", name+".log") }

// Hold is the file that, while it exists, keeps a dead process from being restarted.
func (f Folder) Hold(name string) string { return f.Path("hold", name) }

// ErrBusy says that another supervisor has the folder.
var ErrBusy = errors.New("the folder is in use")

// lock takes the folder until the lock is closed or this process dies.
func (f Folder) lock() (*flock.Flock, error) {
	lock := flock.New(f.Path("lock"))
	taken, err := lock.TryLock()
	if err == nil && !taken {
		err = ErrBusy
	}
	return lock, err
}
