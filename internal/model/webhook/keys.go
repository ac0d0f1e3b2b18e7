package webhook

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// KeyPair is a serving certificate for loopback, followed by its authority's; its key; and the authority's alone, in PEM.
type KeyPair struct{ Certificate, Key, Authority []byte }

type issuer struct {
	certificate *x509.Certificate
	key         crypto.Signer
	pem         []byte
}

// template is valid at any time that a virtual clock may show.
func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0), BasicConstraintsValid: true}
}

func (i issuer) sign(certificate *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, certificate, i.certificate, key, i.key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), err
}

var ownIssuer = sync.OnceValues(func() (i issuer, err error) {
	if i.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return i, err
	}
	i.certificate = template("reconverge")
	i.certificate.IsCA, i.certificate.KeyUsage = true, x509.KeyUsageCertSign
	i.pem, err = i.sign(i.certificate, i.key.Public())
	return i, err
})

// Authority returns the certificate that signs every key pair of this process, in PEM.
func Authority() ([]byte, error) {
	i, err := ownIssuer()
	return i.pem, err
}

// pairs holds, for each list of hosts, the function that makes its key pair once.
var pairs sync.Map

// Serving returns this process's key pair for loopback and the given hosts.
func Serving(hosts ...string) (KeyPair, error) {
	pair, _ := pairs.LoadOrStore(strings.Join(hosts, ","), sync.OnceValues(func() (KeyPair, error) { return newKeyPair(hosts) }))
	return pair.(func() (KeyPair, error))()
}

// Loopback returns the key pair for loopback as a server of this process needs it.
func Loopback() (tls.Certificate, error) {
	pair, err := Serving()
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(pair.Certificate, pair.Key)
}

func newKeyPair(hosts []string) (KeyPair, error) {
	i, err := ownIssuer()
	if err != nil {
		return KeyPair{}, err
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return KeyPair{}, err
	}
	serving := template("localhost")
	serving.DNSNames, serving.IPAddresses = append([]string{"localhost"}, hosts...), []net.IP{net.IPv4(127, 0, 0, 1)}
	serving.KeyUsage, serving.ExtKeyUsage = x509.KeyUsageKeyEncipherment|x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	certificate, err := i.sign(serving, key.Public())
	if err != nil {
		return KeyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{slices.Concat(certificate, i.pem), keyPEM, i.pem}, err
}
