# The controller must pass WebSockets, take bodies of 1 GB without buffering them, and wait 300 seconds for a reply.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: whatsit
spec:
  tls:
    - hosts: [whatsit.example.org]
      secretName: whatsit-tls
  rules:
    - host: whatsit.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: whatsit
                port: {name: http}
