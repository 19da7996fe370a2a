//go:build e2e

// Package kubekit gives tests a real Kubernetes control plane on loopback: etcd,
// kube-apiserver and kube-controller-manager. Only what needs a container runtime has a
// stand-in: the kubelet, and a controller that behaves as ModelMesh's does.
package kubekit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

// The two users. Holdfast's has only the rights that deploy/rbac.yaml gives it.
const (
	adminToken = "admin-token"
	// HoldfastToken must never show in Holdfast's output.
	HoldfastToken = "holdfast-cluster-token"
)

// plane is a control plane.
type plane struct {
	dir, address string
	processes    []*exec.Cmd
	// ended names each program that has ended.
	ended   chan string
	running sync.WaitGroup
	client  *dynamic.DynamicClient
}

func (p *plane) file(name string) string { return filepath.Join(p.dir, name) }

func (p *plane) run(t testing.TB, program string, args ...string) {
	t.Helper()
	log, err := os.Create(p.file(program + ".log"))
	testkit.NoError(t, err)
	defer log.Close()
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		t.Fatalf("%v: \"make e2e\" installs what the tests need", err)
	}
	p.processes = append(p.processes, command)
	p.running.Go(func() {
		_ = command.Wait() // Its log says why.
		p.ended <- program
	})
}

func (p *plane) stop() {
	for _, command := range p.processes {
		_ = command.Process.Kill() // It may have ended already.
	}
	p.running.Wait()
	os.RemoveAll(p.dir)
}

func (p *plane) config(token string) *rest.Config {
	// It is read afresh, as client-go would remember a file that was still being written.
	authority, _ := os.ReadFile(p.file("apiserver.crt")) // Without it, the server is not trusted yet.
	return &rest.Config{Host: "https://" + p.address, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
}

func (p *plane) kubeconfig(token string) string {
	return kubeconfig(fmt.Sprintf("server: 'https://%s', certificate-authority: %q", p.address, p.file("apiserver.crt")), token)
}

func kubeconfig(cluster, token string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: test, contexts: [{name: test, context: {cluster: test, user: test}}],\n"+
		" clusters: [{name: test, cluster: {%s}}], users: [{name: test, user: {token: %q}}]}\n", cluster, token)
}

// start tries again on other ports if a program ends at once, as a port that was free may have been taken.
func (p *plane) start(t testing.TB, withControllers bool) {
	t.Helper()
	for attempt := 1; !p.startAPI(t); attempt++ {
		if p.stop(); attempt == 3 {
			t.Fatal("the control plane does not start")
		}
	}
	testkit.WriteFile(t, p.file("admin.kubeconfig"), p.kubeconfig(adminToken))
	if withControllers {
		p.run(t, "kube-controller-manager", "--kubeconfig="+p.file("admin.kubeconfig"), "--secure-port=0", "--leader-elect=false",
			"--kube-api-qps=500", "--kube-api-burst=500", "--controllers=deployment,replicaset,statefulset,resourcequota,garbagecollector")
	}
}

func (p *plane) startAPI(t testing.TB) (ready bool) {
	t.Helper()
	var err error
	defer func() {
		if !ready {
			t.Logf("the last answer of kube-apiserver: %v", err)
			for _, program := range []string{"etcd", "kube-apiserver"} {
				log, _ := os.ReadFile(p.file(program + ".log")) // It may not have started.
				t.Logf("the end of %s's log:\n%s", program, log[max(len(log)-1000, 0):])
			}
		}
	}()
	p.processes, p.ended = nil, make(chan string, 3)
	p.dir, err = os.MkdirTemp("", "holdfast-plane-")
	testkit.NoError(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	testkit.NoError(t, err)
	testkit.WriteFile(t, p.file("accounts.key"), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	testkit.WriteFile(t, p.file("tokens.csv"), adminToken+",admin,1,system:masters\n"+HoldfastToken+",system:serviceaccount:holdfast:holdfast,2\n")

	etcd, peer := "http://"+testkit.FreeAddress(t), "http://"+testkit.FreeAddress(t)
	p.run(t, "etcd", "--data-dir="+p.file("etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peer, "--unsafe-no-fsync")
	p.address = testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(p.address)
	p.run(t, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir="+p.dir, "--token-auth-file="+p.file("tokens.csv"),
		"--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount", "--service-account-issuer=https://"+p.address,
		"--service-account-key-file="+p.file("accounts.key"), "--service-account-signing-key-file="+p.file("accounts.key"))
	testkit.Eventually(t, "kube-apiserver is ready", func() bool {
		var client *rest.RESTClient
		if client, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(p.config(adminToken))); err == nil {
			p.client = dynamic.New(client)
			_, err = client.Get().AbsPath("/readyz").Timeout(5 * time.Second).DoRaw(t.Context())
		}
		return err == nil || len(p.ended) > 0
	})
	return err == nil
}

// shared is the control plane of all the tests that have asked for one. The last to end stops it.
var shared struct {
	sync.Mutex
	*plane
	users, namespaces int
}

// New makes a test parallel, and gives it a namespace with a kubelet on the shared control plane.
func New(t *testing.T) *Namespace {
	shared.Lock()
	shared.users++
	shared.namespaces++
	name := fmt.Sprintf("test-%d", shared.namespaces)
	shared.Unlock()
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 && shared.plane != nil {
			shared.stop()
			shared.plane = nil
		}
	})
	t.Parallel() // Every test is counted before the first goes on, so the control plane starts once.
	shared.Lock()
	p := func() *plane {
		defer shared.Unlock()
		if shared.plane == nil {
			shared.plane = new(plane)
			shared.start(t, true)
		}
		return shared.plane
	}()
	n := newNamespace(t, p, name)
	n.startKubelet()
	return n
}

// NewStill gives a test a control plane of its own without controllers, where thousands of objects cost little.
func NewStill(t *testing.T) *Namespace {
	p := new(plane)
	t.Cleanup(p.stop)
	p.start(t, false)
	return newNamespace(t, p, "still")
}
