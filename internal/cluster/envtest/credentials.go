package envtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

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
	cert, key, err := servingCertificate()
	if err != nil {
		return nil, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	roots, err := webhook.Authority()
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certFile: cert, keyFile: key, signingKeyFile: signingKey, rootsFile: roots,
		tokenFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return &rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: cert}, QPS: -1}, nil
}

// servingCertificate is self-signed, and valid at any time that a simulated clock may show. The simulated node knows the server by it too.
func servingCertificate() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: apiServerName},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Now().AddDate(100, 0, 0),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost"},
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},

		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, err
}
