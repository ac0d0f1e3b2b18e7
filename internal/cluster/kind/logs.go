package kind

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reconverge/reconverge/internal/model/redact"
)

// logLines is how much of the end of each log is exported.
const logLines = "10000"

// ExportLogs writes each node's console, journal and system pods' logs to dir.
// kind's own export would add the node's environment and the raw output of every pod.
func (p *Provider) ExportLogs(ctx context.Context, dir string) error {
	nodes, err := p.nodeNames()
	if err != nil {
		return nil // No node was made, so there are no logs.
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var failures []error
	for _, node := range nodes {
		for name, command := range map[string][]string{
			"console":     {"logs", "--tail", logLines, node},
			"journal":     {"exec", node, "journalctl", "--no-pager", "--lines", logLines},
			"kube-system": {"exec", node, "sh", "-c", "tail -v -n " + logLines + " /var/log/pods/kube-system_*/*/*.log"},
		} {
			text, err := p.engine.run(ctx, command...)
			if err != nil { // Of a node that did not start, this is the news.
				text = err.Error() + "\n"
			}
			text = maskUserInfo(p.secrets.mask(text))
			failures = append(failures, os.WriteFile(filepath.Join(dir, node+"-"+name+".log"), []byte(text), 0o644))
		}
	}
	return errors.Join(failures...)
}

// secrets remembers every Secret's values, since the logs outlast the runs that made them.
type secrets struct {
	mu     sync.Mutex
	values redact.Values
}

func (s *secrets) watch(config *rest.Config) (stop func(), err error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	all := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return all.List(ctx, options)
			},
			WatchFuncWithContext: all.Watch,
		},
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: s.learn, UpdateFunc: func(_, obj any) { s.learn(obj) }},
	})
	ctx, cancel := context.WithCancel(context.Background())
	go informer.RunWithContext(ctx)
	return cancel, nil
}

func (s *secrets) learn(obj any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = redact.Values{}
	}
	s.values.Learn(obj.(*unstructured.Unstructured))
}

func (s *secrets) mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return redact.Replacer(s.values).Replace(text)
}
