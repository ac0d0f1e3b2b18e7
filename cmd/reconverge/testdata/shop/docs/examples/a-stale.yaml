apiVersion: shop.test/v1
kind: Till
metadata: {name: a}
spec: {size: 1}
