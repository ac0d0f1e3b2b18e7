# Runs the scenarios in the ConfigMap reconverge-scenarios, a shard to a pod.
# Each pod starts API servers of its own, and has no access to the cluster that it runs in.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reconverge-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reconverge-shards
spec:
  completionMode: Indexed
  # Change these two together with SHARDS.
  completions: 2
  parallelism: 2
  backoffLimitPerIndex: 1
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532}
      containers:
        - name: shard
          image: localhost/reconverge-shards:dev
          env:
            - {name: SHARDS, value: "2"}
            - {name: KUBEBUILDER_ASSETS, value: /bin}
          command: [/bin/sh, -c]
          # Findings (1) and inconclusive runs (3) are for the merge to report.
          args:
            - >-
              reconverge run /scenarios --jobs 2
              --shard "$JOB_COMPLETION_INDEX/$SHARDS" --out "/reports/shard-$JOB_COMPLETION_INDEX"
              -- manager --health-probe-bind-address=127.0.0.1:{port}
              || case $? in 1 | 3) ;; *) exit 1 ;; esac
          resources:
            # An API server takes about 400 MB, and there is one for each of --jobs.
            requests: {cpu: 400m, memory: 1500Mi}
          volumeMounts:
            - {name: scenarios, mountPath: /scenarios}
            - {name: reports, mountPath: /reports}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: scenarios, configMap: {name: reconverge-scenarios}}
        - {name: reports, persistentVolumeClaim: {claimName: reconverge-reports}}
        - {name: tmp, emptyDir: {}}
