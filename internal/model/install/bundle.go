package install

import (
	"cmp"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

const bundleKind = "ClusterServiceVersion.operators.coreos.com"

// clusterServiceVersion is the part of OLM's type that says what is installed.
type clusterServiceVersion struct {
	Spec struct {
		Install struct {
			Spec struct {
				Deployments []struct {
					Name  string                `json:"name"`
					Label map[string]string     `json:"label"`
					Spec  appsv1.DeploymentSpec `json:"spec"`
				} `json:"deployments"`
				Permissions        []permission `json:"permissions"`
				ClusterPermissions []permission `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
		Webhooks []bundledWebhook `json:"webhookdefinitions"`
	} `json:"spec"`
}

type permission struct {
	Account string              `json:"serviceAccountName"`
	Rules   []rbacv1.PolicyRule `json:"rules"`
}

type bundledWebhook struct {
	admissionv1.ValidatingWebhook `json:",inline"`
	Type                          string             `json:"type"`
	GenerateName                  string             `json:"generateName"`
	Deployment                    string             `json:"deploymentName"`
	Port                          int32              `json:"containerPort"`
	TargetPort                    intstr.IntOrString `json:"targetPort"`
	Path                          *string            `json:"webhookPath"`
}

// unpackBundle returns what OLM makes of a ClusterServiceVersion for all namespaces. Its roles are then all cluster-wide.
func unpackBundle(obj scenario.Object, namespace string) (all scenario.Objects, err error) {
	var csv clusterServiceVersion
	if err := decode(obj, &csv); err != nil {
		return nil, err
	}
	namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	add := func(apiVersion, kind string, typed any) {
		all = append(all, scenario.Object{Unstructured: manifestOf(apiVersion, kind, typed), Source: obj.Source})
	}
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name, Namespace: namespace} }
	strategy := csv.Spec.Install.Spec
	for i, p := range append(strategy.Permissions, strategy.ClusterPermissions...) {
		role := metav1.ObjectMeta{Name: fmt.Sprintf("%s-%d", obj.GetName(), i+1)}
		add("v1", "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: named(p.Account)})
		add(rbacv1.SchemeGroupVersion.String(), "ClusterRole", &rbacv1.ClusterRole{ObjectMeta: role, Rules: p.Rules})
		add(rbacv1.SchemeGroupVersion.String(), "ClusterRoleBinding", &rbacv1.ClusterRoleBinding{
			ObjectMeta: role, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: p.Account, Namespace: namespace}},
		})
	}
	for _, d := range strategy.Deployments {
		deployment := appsv1.Deployment{ObjectMeta: named(d.Name), Spec: d.Spec}
		deployment.Labels = d.Label
		add("apps/v1", "Deployment", &deployment)
		for _, hook := range csv.Spec.Webhooks {
			kind, admits := strings.CutSuffix(hook.Type, "AdmissionWebhook")
			if hook.Deployment != d.Name || !admits {
				continue
			}
			service, port := named(d.Name+"-service"), cmp.Or(hook.Port, 443)
			add("v1", "Service", &corev1.Service{ObjectMeta: service, Spec: corev1.ServiceSpec{
				Selector: d.Spec.Template.Labels, Ports: []corev1.ServicePort{{Port: port, TargetPort: cmp.Or(hook.TargetPort, intstr.FromInt32(port))}},
			}})
			hook.Name = hook.GenerateName
			hook.ClientConfig.Service = &admissionv1.ServiceReference{Namespace: namespace, Name: service.Name, Port: &port, Path: hook.Path}
			add(admissionv1.SchemeGroupVersion.String(), kind+"WebhookConfiguration", &admissionv1.ValidatingWebhookConfiguration{
				ObjectMeta: metav1.ObjectMeta{Name: hook.Name}, Webhooks: []admissionv1.ValidatingWebhook{hook.ValidatingWebhook},
			})
		}
	}
	return all, nil
}
