package tap

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Credentials are what a Pod finds in its service account's folder.
type Credentials struct {
	// Token names the client.
	Token     string
	Authority []byte
}

// Address is the tap's host and port.
func (t *Tap) Address() string { return t.api.address }

// Credentials returns those of a client.
func (t *Tap) Credentials(client string) (Credentials, error) {
	own, err := ownIdentity()
	return Credentials{t.tokenOf(client), own.authority}, err
}

// Kubeconfig returns a kubeconfig that leads through the tap, with a token that names the client.
func (t *Tap) Kubeconfig(client string) ([]byte, error) { return t.KubeconfigIn(client, "default") }

// KubeconfigIn is Kubeconfig with another namespace.
func (t *Tap) KubeconfigIn(client, namespace string) ([]byte, error) {
	own, err := ownIdentity()
	if err != nil {
		return nil, err
	}
	const name = "reconverge"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + t.api.address, CertificateAuthorityData: own.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: t.tokenOf(client)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
}

// Revoke ends all access of a client whose process cannot be ended. Its next kubeconfig works again.
func (t *Tap) Revoke(client string) {
	t.mu.Lock()
	delete(t.tokens, client)
	t.mu.Unlock()
	t.Forget(client)
}

func (t *Tap) tokenOf(client string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tokens[client] == "" {
		t.tokens[client] = newToken(t.options.Impersonate, t.now())
	}
	return t.tokens[client]
}

// newToken has the form of a service account's if the user is one, since some programs read their own name from it.
func newToken(user string, now time.Time) string {
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	if !isAccount {
		return rand.Text()
	}
	namespace, name, _ := strings.Cut(account, ":")
	const issuer = "https://kubernetes.default.svc"
	claims, _ := json.Marshal(map[string]any{
		"iss": issuer, "aud": []string{issuer}, "sub": user, "iat": now.Unix(), "exp": now.AddDate(100, 0, 0).Unix(),
		"kubernetes.io": map[string]any{"namespace": namespace, "serviceaccount": map[string]string{"name": name}},
	})
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims) + "." + encode([]byte(rand.Text()))
}

// authenticate takes the tap's own token off a request, which then goes on as the controller's user.
// A token that the API server accepts, such as one from a TokenRequest, stays on it and stands for itself.
func (t *Tap) authenticate(request *http.Request) (client string, ok bool) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	if client, ok := t.ownerOf(token); ok {
		request.Header.Del("Authorization")
		return client, true
	}
	// Asking first keeps a stranger's requests out of the trace, and from using up a fault.
	if _, known := t.serverTokens.Load(token); !known && !t.upstream.accepts(request.Context(), token) {
		return "", false
	}
	t.serverTokens.Store(token, nil)
	return t.likeliestClient(), true
}

func (t *Tap) ownerOf(offered string) (client string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for client, token := range t.tokens {
		if subtle.ConstantTimeCompare([]byte(token), []byte(offered)) == 1 {
			return client, true
		}
	}
	return "", false
}

// likeliestClient is the only client, or else the leader, or else "".
func (t *Tap) likeliestClient() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.tokens) == 1 {
		for client := range t.tokens {
			return client
		}
	}
	return t.activity.leader
}
