"""The workload's images and pipelines on Vulkan."""

from typing import Any

import numpy as np
import vulkan as vk

from framepath.gpu.scene import (
    GROUP_SIZE,
    INSTANCE_BYTES,
    INSTANCE_WORDS,
    PARTICLES,
    SHADERS,
    Picture,
    Profile,
    Words,
)
from framepath.gpu.vulkan.commands import (
    COMPUTE_STAGE,
    CONSTANT_BYTES,
    CONSTANT_STAGES,
    HOST_STAGE,
    TICK_BYTES,
    TRANSFER_STAGE,
    Objects,
)
from framepath.gpu.vulkan.device import CPU_TIME_DOMAIN, IMAGE_LAYER, Device, image_barrier, raw

# The bindings have another number, from a draft of the registry.
VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO = 1000184000
FORMAT = vk.VK_FORMAT_R8G8B8A8_UNORM
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
SHADER_ACCESS = vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT
POST_USAGE = vk.VK_IMAGE_USAGE_SAMPLED_BIT | vk.VK_IMAGE_USAGE_STORAGE_BIT
PICTURE_USAGE = POST_USAGE | vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
POST_BINDINGS = (vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
ALL_CHANNELS = (
    vk.VK_COLOR_COMPONENT_R_BIT
    | vk.VK_COLOR_COMPONENT_G_BIT
    | vk.VK_COLOR_COMPONENT_B_BIT
    | vk.VK_COLOR_COMPONENT_A_BIT
)
UNUSED = (vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, 0, vk.VK_IMAGE_LAYOUT_UNDEFINED)
POSTED = (COMPUTE_STAGE, SHADER_ACCESS, GENERAL)
COPIED_FROM = (vk.VK_PIPELINE_STAGE_TRANSFER_BIT, vk.VK_ACCESS_TRANSFER_READ_BIT, GENERAL)
TO_HOST = vk.VkMemoryBarrier(
    srcAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT
)


def show_to_host(commands: Any) -> None:
    """What was copied to a mapped buffer."""
    vk.vkCmdPipelineBarrier(commands, TRANSFER_STAGE, HOST_STAGE, 0, 1, [TO_HOST], 0, None, 0, None)


class Renderer:
    """The particles are drawn into `picture`; the post passes go to a second image and back, twice."""

    def __init__(self, device: Device, profile: Profile) -> None:
        self.device, self.profile = device, profile
        self.area = vk.VkRect2D(extent=vk.VkExtent2D(profile.width, profile.height))
        self.picture, picture_view = device.image(profile.width, profile.height, FORMAT, PICTURE_USAGE)
        between, between_view = device.image(profile.width, profile.height, FORMAT, POST_USAGE)
        with device.recording() as commands:
            image_barrier(commands, between, UNUSED, POSTED)
        device.run_and_wait(commands)
        own, self.instances = self._objects_of_a_frame()

        bindings = [
            vk.VkDescriptorSetLayoutBinding(binding, kind, 1, vk.VK_SHADER_STAGE_COMPUTE_BIT)
            for binding, kind in enumerate(POST_BINDINGS)
        ]
        set_layout = device.create("DescriptorSetLayout", pBindings=bindings)
        constants = vk.VkPushConstantRange(stageFlags=CONSTANT_STAGES, size=CONSTANT_BYTES)
        layout = device.create("PipelineLayout", pSetLayouts=[set_layout], pPushConstantRanges=[constants])
        render_pass = self._render_pass()
        domains = [
            vk.VkCalibratedTimestampInfoKHR(VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO, timeDomain=domain)
            for domain in (vk.VK_TIME_DOMAIN_DEVICE_KHR, CPU_TIME_DOMAIN)
        ]
        once = vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
        barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_SHADER_WRITE_BIT, dstAccessMask=SHADER_ACCESS)
        self.objects = Objects(
            device=raw(device.handle),
            queue=raw(device.queue),
            ticks_buffer=0,
            layout=raw(layout),
            raster_pipeline=raw(self._raster_pipeline(layout, render_pass)),
            post_pipeline=raw(self._post_pipeline(layout)),
            drawn_particles=profile.drawn_particles,
            groups_across=profile.width // GROUP_SIZE,
            groups_down=profile.height // GROUP_SIZE,
            begin_info=device.pin(vk.VkCommandBufferBeginInfo(flags=once)),
            render_pass_info=device.pin(self._render_pass_info(render_pass, picture_view)),
            vertex_offsets=device.pin([0]),
            forward_set=device.pin([self._post_images(set_layout, picture_view, between_view)]),
            backward_set=device.pin([self._post_images(set_layout, between_view, picture_view)]),
            pass_barrier=device.pin(barrier),
            time_domains=device.pin(vk.ffi.new("VkCalibratedTimestampInfoKHR[]", domains)),
            ticks=0,
            host_barrier=device.pin(TO_HOST),
            **own,
        )
        self.read_back, self.pixels = self._record_read_back()

    def new_slot(self) -> tuple[Objects, Words]:
        """For one more frame in flight."""
        own, instances = self._objects_of_a_frame()
        buffer, ticks = self.device.mapped_buffer(2 * TICK_BYTES, vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT)
        return self.objects._replace(**own, ticks_buffer=raw(buffer), ticks=ticks.ctypes.data), instances

    def _objects_of_a_frame(self) -> tuple[dict[str, int], Words]:
        device = self.device
        vertices, memory = device.mapped_buffer(
            PARTICLES * INSTANCE_BYTES, vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
        )
        command_buffer, fence = device.command_buffer(), device.create("Fence")
        own = {
            "command_buffer": raw(command_buffer),
            "query_pool": raw(device.create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2)),
            "fence": raw(fence),
            "vertex_buffers": device.pin([vertices]),
            "submit_info": device.pin(vk.VkSubmitInfo(pCommandBuffers=[command_buffer])),
            "fences": device.pin([fence]),
        }
        return own, memory.view(np.uint32).reshape(PARTICLES, INSTANCE_WORDS)

    def read_picture(self) -> Picture:
        self.device.run_and_wait(self.read_back)
        return self.pixels.copy()

    def _record_read_back(self) -> tuple[Any, Picture]:
        width, height = self.profile.width, self.profile.height
        buffer, memory = self.device.mapped_buffer(width * height * 4, vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT)
        region = vk.VkBufferImageCopy(
            imageSubresource=IMAGE_LAYER, imageExtent=vk.VkExtent3D(width, height, 1)
        )
        with self.device.recording() as commands:
            image_barrier(commands, self.picture, POSTED, COPIED_FROM)
            vk.vkCmdCopyImageToBuffer(commands, self.picture, GENERAL, buffer, 1, [region])
            show_to_host(commands)
        return commands, memory.reshape(height, width, 4)

    def _render_pass(self) -> Any:
        attachment = vk.VkAttachmentDescription(
            format=FORMAT,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
            storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
            stencilLoadOp=vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
            stencilStoreOp=vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
            initialLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED,
            finalLayout=GENERAL,
        )
        target = vk.VkAttachmentReference(0, vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL)
        subpass = vk.VkSubpassDescription(pColorAttachments=[target])
        after_last_frame = vk.VkSubpassDependency(
            srcSubpass=vk.VK_SUBPASS_EXTERNAL,
            srcStageMask=COMPUTE_STAGE | vk.VK_PIPELINE_STAGE_TRANSFER_BIT,
            srcAccessMask=vk.VK_ACCESS_SHADER_WRITE_BIT,
            dstStageMask=vk.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
            dstAccessMask=vk.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
        )
        before_post = vk.VkSubpassDependency(
            dstSubpass=vk.VK_SUBPASS_EXTERNAL,
            srcStageMask=vk.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
            srcAccessMask=vk.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
            dstStageMask=COMPUTE_STAGE,
            dstAccessMask=SHADER_ACCESS,
        )
        return self.device.create(
            "RenderPass",
            pAttachments=[attachment],
            pSubpasses=[subpass],
            pDependencies=[after_last_frame, before_post],
        )

    def _render_pass_info(self, render_pass: Any, view: Any) -> Any:
        framebuffer = self.device.create(
            "Framebuffer",
            renderPass=render_pass,
            pAttachments=[view],
            width=self.profile.width,
            height=self.profile.height,
            layers=1,
        )
        return vk.VkRenderPassBeginInfo(
            renderPass=render_pass,
            framebuffer=framebuffer,
            renderArea=self.area,
            pClearValues=[vk.VkClearValue()],
        )

    def _stage(self, entry: str, stage: int) -> Any:
        code = (SHADERS / f"{entry}.spv").read_bytes()
        module = self.device.create("ShaderModule", codeSize=len(code), pCode=code)
        return vk.VkPipelineShaderStageCreateInfo(stage=stage, module=module, pName=entry)

    def _raster_pipeline(self, layout: Any, render_pass: Any) -> Any:
        stages = [
            self._stage("particle_vertex", vk.VK_SHADER_STAGE_VERTEX_BIT),
            self._stage("particle_pixel", vk.VK_SHADER_STAGE_FRAGMENT_BIT),
        ]
        binding = vk.VkVertexInputBindingDescription(0, INSTANCE_BYTES, vk.VK_VERTEX_INPUT_RATE_INSTANCE)
        attribute = vk.VkVertexInputAttributeDescription(format=vk.VK_FORMAT_R32G32_UINT)
        viewport = vk.VkViewport(width=self.profile.width, height=self.profile.height, maxDepth=1)
        opaque = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=ALL_CHANNELS)
        info = vk.VkGraphicsPipelineCreateInfo(
            pStages=stages,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=[binding], pVertexAttributeDescriptions=[attribute]
            ),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP
            ),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(pViewports=[viewport], pScissors=[self.area]),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(
                rasterizationSamples=vk.VK_SAMPLE_COUNT_1_BIT
            ),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[opaque]),
            layout=layout,
            renderPass=render_pass,
        )
        pipelines = vk.vkCreateGraphicsPipelines(self.device.handle, vk.VK_NULL_HANDLE, 1, [info], None)
        return self.device.own(pipelines[0], vk.vkDestroyPipeline)

    def _post_pipeline(self, layout: Any) -> Any:
        stage = self._stage("post", vk.VK_SHADER_STAGE_COMPUTE_BIT)
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipelines = vk.vkCreateComputePipelines(self.device.handle, vk.VK_NULL_HANDLE, 1, [info], None)
        return self.device.own(pipelines[0], vk.vkDestroyPipeline)

    def _post_images(self, set_layout: Any, source: Any, target: Any) -> Any:
        sizes = [vk.VkDescriptorPoolSize(kind, 1) for kind in POST_BINDINGS]
        pool = self.device.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[set_layout])
        images = vk.vkAllocateDescriptorSets(self.device.handle, info)[0]
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=images,
                dstBinding=binding,
                descriptorCount=1,
                descriptorType=POST_BINDINGS[binding],
                pImageInfo=[vk.VkDescriptorImageInfo(imageView=view, imageLayout=GENERAL)],
            )
            for binding, view in enumerate((source, target))
        ]
        vk.vkUpdateDescriptorSets(self.device.handle, len(writes), writes, 0, None)
        return images
