# Needs an image built with `--build-arg EXTRAS=s3`, a secret `firth` with the key `api-keys`, and a
# secret `firth-store` with AWS_REGION and credentials that can list and read the bucket.
#
# To release a model, run these, each only if the previous one succeeds. No pod restarts.
#   firth train corpus/ -o models/wiki
#   firth evaluate models/wiki --set pairs.tsv --fail-under pairs.tsv=60
#   firth copy models/wiki s3://bucket/models/wiki --serving-only
#
# To serve from a volume instead, mount it read-only and replace the URL with its path.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: firth
spec:
  replicas: 3
  selector:
    matchLabels: {app: firth}
  template:
    metadata:
      labels: {app: firth}
    spec:
      terminationGracePeriodSeconds: 35
      securityContext: {runAsNonRoot: true}
      containers:
        - name: firth
          image: firth:0.3.0
          args: [serve, "s3://bucket/models", --drain-seconds, "5"]
          envFrom:
            - secretRef: {name: firth-store}
          env:
            - {name: FIRTH_CACHE, value: /cache}
            - name: FIRTH_API_KEYS
              valueFrom:
                secretKeyRef: {name: firth, key: api-keys}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 600  # The models are downloaded first.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: firth
spec:
  selector: {app: firth}
  ports:
    - {port: 80, targetPort: http}
