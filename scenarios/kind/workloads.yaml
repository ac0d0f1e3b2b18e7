apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: workloads
  description: Workloads of every kind end alike on the simulated node and on a real one.
spec:
  workloads: real
  steps:
    - apply:
        - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: first-consumer}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}
        # The node image has no provisioner.
        - apiVersion: v1
          kind: PersistentVolume
          metadata: {name: disk}
          spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: by-hand, hostPath: {path: /tmp}}
        - apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db}
          spec:
            selector: {matchLabels: {app: db}}
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], storageClassName: by-hand, resources: {requests: {storage: 1Gi}}}
            template:
              metadata: {labels: {app: db}}
              spec:
                initContainers:
                  - &done {name: prepare, image: "localhost/reconverge-specimens:dev", command: [/quirk, done]}
                containers:
                  - {name: main, image: "localhost/reconverge-specimens:dev", command: [/quirk, serve], volumeMounts: [{name: data, mountPath: /data}]}
                  - {name: sibling, image: "localhost/reconverge-specimens:dev", command: [/quirk, serve], resources: {requests: {cpu: 10m}}}
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 2
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                containers:
                  - &idle {name: main, image: "localhost/reconverge-specimens:dev", command: [/quirk, serve]}
        - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
        - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: agent}
          spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [*idle]}}}
        - apiVersion: batch/v1
          kind: Job
          metadata: {name: once}
          spec: {template: {metadata: {labels: {app: once}}, spec: {restartPolicy: Never, containers: [*done]}}}
        - apiVersion: v1
          kind: Pod
          metadata: {name: no-variable}
          spec: {containers: [{name: main, image: "localhost/reconverge-specimens:dev", envFrom: [{secretRef: {name: none}}]}]}
        - apiVersion: v1
          kind: Pod
          metadata: {name: no-claim}
          spec: {containers: [*idle], volumes: [{name: data, persistentVolumeClaim: {claimName: none}}]}
        - apiVersion: v1
          kind: Pod
          metadata: {name: gated}
          spec: {containers: [*idle], readinessGates: [{conditionType: example.com/admitted}]}
        - apiVersion: v1
          kind: Pod
          metadata: {name: no-image}
          spec: {initContainers: [{name: prepare, image: "localhost/reconverge-specimens:does-not-exist"}], containers: [*idle]}
        - apiVersion: v1
          kind: Pod
          metadata: {name: half-lost}
          spec:
            restartPolicy: Never
            containers: [*idle, {name: sibling, image: "localhost/reconverge-specimens:dev", command: [/quirk, serve]}]
        - apiVersion: apps/v1
          kind: ReplicaSet
          metadata: {name: no-account}
          spec: {selector: {matchLabels: {app: none}}, template: {metadata: {labels: {app: none}}, spec: {serviceAccountName: none, containers: [*idle]}}}
        - apiVersion: batch/v1
          kind: Job
          metadata: {name: short-lived}
          spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, containers: [*done]}}}
        - {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}
        - apiVersion: v1
          kind: Secret
          metadata: {name: token, annotations: {kubernetes.io/service-account.name: runner}}
          type: kubernetes.io/service-account-token
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: unused}
          spec: {accessModes: [ReadWriteOnce], storageClassName: first-consumer, resources: {requests: {storage: 1Gi}}}
    - expect:
        - {object: {kind: Pod, name: half-lost}, condition: {type: Ready}}
        - {object: {kind: PodDisruptionBudget, name: db}, fields: {status: {currentHealthy: 1}}}
        - {object: {kind: Deployment, name: web}, fields: {status: {readyReplicas: 2}}}
        - {object: {kind: DaemonSet, name: agent}, fields: {status: {numberReady: 1}}}
        - {object: {kind: Pod, name: no-image}, cel: "self.status.initContainerStatuses[0].state.waiting.reason == 'ImagePullBackOff'"}
    # A kubelet keeps trying to pull, so the status never comes to rest.
    - delete: {kind: Pod, name: no-image}
    # Kubernetes miscounts for minutes what is created together with a quota.
    - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: claims}, spec: {hard: {persistentvolumeclaims: "5"}}}
    - podFault: {type: evict, pod: {name: db-0}}
    - podFault: {type: restart, pod: {name: db-0}}
    - podFault: {type: restart, pod: {name: half-lost}}
    - podFault: {type: delete, pod: {name: agent-*}}
    - patch: {object: {kind: Deployment, name: web}, merge: {spec: {template: {metadata: {labels: {version: two}}}}}}
  within: 2m
  expect:
    - {object: {kind: Pod, name: no-image}, absent: true}
    - {object: {kind: Job, name: short-lived}, absent: true}
    - {object: {kind: Pod, name: short-lived-*}, absent: true}
    - {object: {kind: Secret, name: token}, cel: "has(self.data) && 'token' in self.data && 'ca.crt' in self.data"}
    - {object: {kind: ResourceQuota, name: claims}, fields: {status: {used: {persistentvolumeclaims: "2"}}}}
    - {object: {kind: ReplicaSet, name: no-account}, condition: {type: ReplicaFailure}}
    - {object: {kind: Pod, labels: {app: web}}, count: 2}
    - {object: {kind: Pod, labels: {app: agent}}, count: 1}
    - {object: {kind: Deployment, name: web}, fields: {status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}}
    - {object: {kind: DaemonSet, name: agent}, fields: {status: {numberAvailable: 1}}}
    - {object: {kind: PodDisruptionBudget, name: db}, fields: {status: {currentHealthy: 1}}}
    - {object: {kind: Job, name: once}, condition: {type: Complete}}
    - {object: {kind: PersistentVolumeClaim, name: data-db-0}, fields: {status: {phase: Bound}}}
    - {object: {kind: EndpointSlice, name: web-*}, cel: "size(self.endpoints) == 2 && self.endpoints.all(e, e.conditions.ready)"}
