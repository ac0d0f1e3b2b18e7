package run

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/subject"
)

// readInstall finds the controller's Pod, and all that follows from it.
func (i *installer) readInstall(context.Context) (err error) {
	if i.setting.Pod, err = install.PodOf(i.spec, ""); err != nil {
		return err
	}
	if i.setting.Pod != nil || i.spec.HasWebhooks() {
		if i.setting.WebhookKeys, err = webhook.Serving(install.Hosts(i.spec)...); err != nil {
			return err
		}
	}
	var reported sync.Map
	if _, isProcess := i.Launcher.(subject.Command); isProcess || len(i.spec.Controllers) > 0 {
		i.setting.Sandbox = sandboxOf(i.spec)
	}
	i.setting.Unanswered = func(target string) {
		if _, again := reported.LoadOrStore(target, nil); !again {
			i.recorder.Record(trace.Event{Type: trace.Connection, Text: target})
		}
	}
	i.placement, err = install.Place(i.spec, i.setting.WebhookKeys, i.cluster.Site().Full)
	return err
}

// settingFor returns the setting of a further program: the run's sandbox and hosts, and the Pod of its container, or with ""
// none. The caller gives it a Tap and a Recorder of its own. It is complete once the external systems have started.
func (i *installer) settingFor(container string) (setting subject.Setting, err error) {
	setting = i.setting
	setting.IsPrevious = false
	setting.Pod, setting.WebhookPort, setting.Options.Replicas, setting.Options.ServiceAccount = nil, 0, 0, ""
	if container != "" {
		setting.Pod, err = install.PodOf(i.spec, container)
	}
	return setting, err
}

// userOf returns whom the tap impersonates for a program: the account that is named, or else its Pod's, or else nobody.
func userOf(account string, pod *install.Pod) string {
	if pod != nil {
		account = cmp.Or(account, pod.ServiceAccount())
	}
	if account == "" {
		return ""
	}
	return "system:serviceaccount:" + strings.Replace(account, "/", ":", 1)
}
