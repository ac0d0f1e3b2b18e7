package tap_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// classic makes an informer list and then watch, as it did before streaming lists.
type classic struct{ *cache.ListWatch }

func (classic) IsWatchListSemanticsUnSupported() bool { return true }

// informer is a real client-go informer of the rig's ConfigMaps.
type informer struct {
	cache.SharedInformer
	stop func()
}

func (r *rig) inform(w wire, streaming bool) informer {
	GinkgoHelper()
	maps := r.maps(w)
	listWatch := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return maps.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return maps.Watch(ctx, options)
		},
	}
	var source cache.ListerWatcher = listWatch
	if !streaming {
		source = classic{listWatch}
	}
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	i, opened := informer{cache.NewSharedInformer(source, &corev1.ConfigMap{}, 0), stop}, r.Status().LastWatchOpened
	go i.RunWithContext(running)
	Eventually(func() bool { return i.HasSynced() && r.Status().LastWatchOpened.After(opened) && !r.busy() }).Should(BeTrue())
	return i
}

func (i informer) names() (names []string) {
	for _, obj := range i.GetStore().List() {
		names = append(names, obj.(*corev1.ConfigMap).Name)
	}
	slices.Sort(names)
	return names
}
