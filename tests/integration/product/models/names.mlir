func.func @"*/ \22 </script><!-- \0A\1B[31m"(%x: tensor<1xi8> {ml_program.identifier = "a\22b\\??/ */\0A\1B[2J</script>\E5\90\8D1"})
    -> (tensor<1xi8> {ml_program.identifier = "../REPORT 'é'"}) {
  return %x : tensor<1xi8>
}

// These three have one spelling as a macro.
func.func @"a.b"(%x: tensor<2xi8>) -> tensor<2xi8> {
  return %x : tensor<2xi8>
}

func.func @A_B(%x: tensor<3xi8>) -> tensor<3xi8> {
  return %x : tensor<3xi8>
}

func.func @"a b"(%x: tensor<4xi8>) -> tensor<4xi8> {
  return %x : tensor<4xi8>
}
