// node validate.js FILE.glb
// Prints what Khronos's glTF validator finds.
import { readFileSync } from 'node:fs'
import validator from 'gltf-validator'

const report = await validator.validateBytes(new Uint8Array(readFileSync(process.argv[2])))
console.log(JSON.stringify(report))
