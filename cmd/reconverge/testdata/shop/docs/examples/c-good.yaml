apiVersion: shop.test/v1
kind: Till
metadata: {name: front}
spec: {drawers: 2, secretName: front-key}
