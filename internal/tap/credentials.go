package tap

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// certificate is self-signed and lives in this process alone. Its dates cover
// the clock of a simulation, which starts in 2000.
var certificate = sync.OnceValues(func() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "reconverge tap"},
		NotBefore:   time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:    time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost"},
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
})

// Kubeconfig returns a kubeconfig that leads through the tap, with a token that names the client.
func (t *Tap) Kubeconfig(client string) ([]byte, error) {
	cert, err := certificate()
	if err != nil {
		return nil, err
	}
	const name = "reconverge"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:                   "https://" + t.api.address,
			CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: t.tokenOf(client)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: "default"}},
		CurrentContext: name,
	})
}

func (t *Tap) tokenOf(client string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tokens[client] == "" {
		t.tokens[client] = rand.Text()
	}
	return t.tokens[client]
}

func (t *Tap) authenticate(request *http.Request) (client string, ok bool) {
	scheme, offered, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	t.mu.Lock()
	defer t.mu.Unlock()
	for client, token := range t.tokens {
		if subtle.ConstantTimeCompare([]byte(token), []byte(offered)) == 1 {
			return client, strings.EqualFold(scheme, "Bearer")
		}
	}
	return "", false
}
