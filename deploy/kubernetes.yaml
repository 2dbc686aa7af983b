# zerohop serve on one GPU. docs/installing.md says what to create first.
# This file has not run on a cluster. A test runs its arguments and its probes against the server.

apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: zerohop
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zerohop
spec:
  # One server has a state folder at a time.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: zerohop
  template:
    metadata:
      labels:
        app: zerohop
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        # Else each start would open the state's passwords to the group.
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: zerohop
          image: zerohop
          args:
            - serve
            - --model=$(MODEL)
            - --device=cuda
            - --listen=0.0.0.0:8080
            - --allow-host=zerohop
            - --state=/data/state
          env:
            - name: MODEL
              valueFrom:
                configMapKeyRef: {name: zerohop, key: model}
            - name: ZEROHOP_TOKEN
              valueFrom:
                secretKeyRef: {name: zerohop, key: token}
          ports:
            - {name: http, containerPort: 8080}
          # The first start downloads the model and tunes it.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: zerohop}
---
apiVersion: v1
kind: Service
metadata:
  name: zerohop
spec:
  selector:
    app: zerohop
  ports:
    - {name: http, port: 8080, targetPort: http}
