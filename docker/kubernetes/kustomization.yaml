# kubectl apply -k docker/kubernetes. docs/deploy.md says how to make the secret that these read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: whatsit
resources:
  - whatsit.yaml
  - scaling.yaml
  - redis.yaml
  - ingress.yaml
images:
  - name: whatsit
    newName: registry.example.org/whatsit
    newTag: cpu
configMapGenerator:
  - name: whatsit
    literals: # Any WHATSIT_ setting.
      - WHATSIT_PUBLIC_URL=https://whatsit.example.org
