package envtest

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster/keys"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

const (
	certFile       = "serving.crt"
	keyFile        = "serving.key"
	signingKeyFile = "service-accounts.key"
	tokenFile      = "tokens.csv"
	// rootsFile is what the server trusts for a webhook with no caBundle. In a cluster, cert-manager would inject one.
	rootsFile = "roots.crt"
)

// writeCredentials writes a server's keys to dir, and returns what its administrator needs but the address.
func writeCredentials(dir string) (*rest.Config, error) {
	own, err := keys.Get()
	if err != nil {
		return nil, err
	}
	roots, err := webhook.Authority()
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certFile: own.Certificate, keyFile: own.Key, signingKeyFile: own.Signing, rootsFile: roots,
		tokenFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return &rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: own.Certificate}, QPS: -1}, nil
}
