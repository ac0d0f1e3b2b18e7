# Joins the reports of the Job reconverge-shards, once that is complete. It fails on a finding or a missing shard.
apiVersion: batch/v1
kind: Job
metadata:
  name: reconverge-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532}
      containers:
        - name: merge
          image: localhost/reconverge-shards:dev
          command: [/bin/sh, -c, reconverge report merge /reports/shard-* --out /reports/merged]
          volumeMounts:
            - {name: reports, mountPath: /reports}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: reports, persistentVolumeClaim: {claimName: reconverge-reports}}
        - {name: tmp, emptyDir: {}}
