package etcd

import (
	"fmt"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/reconverge/reconverge/internal/model/result"
)

// newLogger is silent until etcd gives up, as it does on a full disk. It does
// so from any goroutine and with locks held, so the program can only end too.
func newLogger(dir string) *zap.Logger {
	return zap.New(zapcore.NewNopCore(), zap.WithPanicHook(giveUp{dir}), zap.WithFatalHook(giveUp{dir}))
}

type giveUp struct{ dir string }

func (g giveUp) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	message := entry.Message
	for _, field := range fields {
		if err, ok := field.Interface.(error); ok {
			message += ": " + err.Error()
		}
	}
	fmt.Fprintf(os.Stderr, "reconverge: etcd cannot go on in %s, so no report is written: %s\n", g.dir, message)
	os.Exit(result.ExitInconclusive)
}
