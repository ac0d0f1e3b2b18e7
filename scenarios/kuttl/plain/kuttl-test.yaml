# A suite as a team would write it. It creates the Secret before the key, so a
# controller that does not watch Secrets passes. Run kuttl in this folder.
apiVersion: kuttl.dev/v1beta1
kind: TestSuite
startControlPlane: true
namespace: default
skipDelete: true
timeout: 60
crdDir: ../../../controller/config/crd
manifestDirs: [../../../fixtures/crds]
testDirs: [cases]
commands:
  - command: $CONTROLLER
    background: true
