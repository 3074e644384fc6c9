package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/supervisor"
)

// program is a flashsale process in the background.
type program struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	err    error // set before exited is closed
}

func startProgram(binary string, args, env []string, log string) (*program, error) {
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		return nil, err
	}
	output, err := os.OpenFile(log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command(binary, args...)
	cmd.Env = append(stack.CleanEnv(), env...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = supervisor.ChildAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &program{cmd: cmd, log: log, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// await waits until ready returns nil, and gives up at once if the program exits.
func (p *program) await(patience time.Duration, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s exited (%s):\n%s", p.cmd.Args[1], p.cmd.ProcessState, supervisor.LogTail(p.log))
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", p.cmd.Args[1], err, supervisor.LogTail(p.log))
		case <-time.After(Tick):
		}
	}
}

// end signals the program and returns how it exited.
func (p *program) end(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal)
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	select {
	case <-p.exited:
		return p.err
	case <-time.After(Patience):
		_ = p.cmd.Process.Kill()
		return errors.New(p.cmd.Args[1] + " did not stop")
	}
}
