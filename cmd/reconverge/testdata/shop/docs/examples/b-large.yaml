apiVersion: shop.test/v1
kind: Till
metadata: {name: b}
spec: {drawers: 10, secretName: b}
