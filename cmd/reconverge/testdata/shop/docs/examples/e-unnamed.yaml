apiVersion: shop.test/v1
kind: Till
metadata: {generateName: e-}
spec: {secretName: e}
