apiVersion: shop.test/v1
kind: Till
metadata: {name: front}
spec: {drawers: 3, secretName: front-desk-key}
