apiVersion: apps/v1
kind: Deployment
metadata:
  name: whatsit
spec:
  selector:
    matchLabels: {app: whatsit}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: whatsit}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      enableServiceLinks: false # Or the Service below would set WHATSIT_PORT to a URL.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 75 # The pause below, then 60 seconds for uploads to finish.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: whatsit}
      containers:
        - name: whatsit
          image: whatsit
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: whatsit}
            - secretRef: {name: whatsit-s3, optional: true} # Without it, the pod's own identity opens the bucket.
          env:
            - name: WHATSIT_API_KEY
              valueFrom:
                secretKeyRef: {name: whatsit, key: api-key}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: whatsit, key: redis-password}
            - name: WHATSIT_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379
          resources: # The service takes its count of cores from the limit.
            requests: {cpu: "2", memory: 1536Mi, ephemeral-storage: 2Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe: # It listens once the model is warm.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe: # Not /readyz: a restart doesn't bring Redis back.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: # The ingress needs a moment to stop sending here.
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: uploads, mountPath: /tmp}
      volumes:
        - name: uploads
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: whatsit
spec:
  selector: {app: whatsit}
  ports:
    - {name: http, port: 80, targetPort: http}
