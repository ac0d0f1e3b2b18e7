{apiVersion: kiosk.test/v1, kind: Stall, metadata: {name: a}, spec: {width: 10}}
